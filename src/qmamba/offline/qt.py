"""QT: imitation that leans towards the actions that a critic rates highly."""

from torch import Tensor

from qmamba.offline.critic import CriticGuided, critic_loss, mean_q
from qmamba.offline.imitation import returns_to_go
from qmamba.offline.learner import taken

Q_WEIGHT = 100.0  # η; 50 and 200 did best on the validation functions, of 1, 10, 50 and 200


class QT(CriticGuided):
    loss_is_a_mean = False  # the gain is scaled by the whole batch's Q

    def loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        value, advantages = self.critic(self.standardised(states))
        policy = self(returns_to_go(rewards), states, actions)
        expected_q = mean_q(value.detach(), advantages.detach(), policy.exp())
        critic_error = critic_loss(value, advantages, expected_q, actions, rewards, self.bin_mask)
        gain = expected_q.mean() / expected_q.detach().abs().mean().clamp(min=1e-6)
        return critic_error - taken(policy, actions).mean() - Q_WEIGHT * gain
