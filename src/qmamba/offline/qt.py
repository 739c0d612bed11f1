"""QT: imitation that leans towards the actions that a critic rates highly."""

from torch import Tensor

from qmamba.offline.critic import Critic, critic_loss, mean_q
from qmamba.offline.dt import DecisionTransformer
from qmamba.offline.imitation import returns_to_go
from qmamba.offline.learner import taken

Q_WEIGHT = 100.0  # η; 50 and 200 did best on the validation functions, of 1, 10, 50 and 200


class QT(DecisionTransformer):
    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm)
        self.critic = Critic(len(self.choices))

    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        value, advantages = self.critic(self.standardised(states))
        policy = self(returns_to_go(rewards), states, actions)
        worth = mean_q(value.detach(), advantages.detach(), policy.exp())
        criticism = critic_loss(value, advantages, worth, actions, rewards, self.barred)
        gain = worth.mean() / worth.detach().abs().mean().clamp(min=1e-6)
        return criticism - taken(policy, actions).mean() - Q_WEIGHT * gain
