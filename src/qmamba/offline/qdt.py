"""QDT: imitation under returns that a critic has raised wherever it knows a better future."""

from torch import Tensor

from qmamba.offline.critic import TEMPERATURE, Critic, critic_loss, mean_q
from qmamba.offline.dt import DecisionTransformer
from qmamba.offline.imitation import returns_to_go
from qmamba.offline.learner import following, taken


class QDT(DecisionTransformer):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.critic = Critic(len(self.choices))

    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        value, advantages = self.critic(self.standardised(states))
        worth = mean_q(value, advantages, (advantages / TEMPERATURE + self.barred).softmax(-1))
        policy = self(relabelled(rewards, worth.detach()), states, actions)
        criticism = critic_loss(value, advantages, worth, actions, rewards, self.barred)
        return criticism - taken(policy, actions).mean()


def relabelled(rewards: Tensor, values: Tensor) -> Tensor:
    """R_t = r_t + max(R_(t+1), V_(t+1)), with nothing after the last generation."""
    plain = returns_to_go(rewards)
    return plain + following(values - plain).flip(1).cummax(1).values.flip(1)
