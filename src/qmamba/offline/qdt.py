"""QDT: imitation under returns that a critic has raised wherever it knows a better future."""

from torch import Tensor

from qmamba.offline.critic import TEMPERATURE, CriticGuided, critic_loss, mean_q
from qmamba.offline.imitation import returns_to_go
from qmamba.offline.learner import next_values, taken


class QDT(CriticGuided):
    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        value, advantages = self.critic(self.standardised(states))
        expected_q = mean_q(
            value, advantages, (advantages / TEMPERATURE + self.bin_mask).softmax(-1)
        )
        policy = self(relabelled(rewards, expected_q.detach()), states, actions)
        critic_error = critic_loss(value, advantages, expected_q, actions, rewards, self.bin_mask)
        return critic_error - taken(policy, actions).mean()


def relabelled(rewards: Tensor, values: Tensor) -> Tensor:
    """R_t = r_t + max(R_(t+1), V_(t+1)), with nothing after the last generation."""
    plain = returns_to_go(rewards)
    return plain + next_values(values - plain).flip(1).cummax(1).values.flip(1)
