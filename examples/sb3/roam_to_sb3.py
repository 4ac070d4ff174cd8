"""Hands a roam policy to Stable-Baselines3's PPO as its initial policy.

roam train examples/gymnasium/pendulum.yaml --out runs/pendulum
python examples/sb3/roam_to_sb3.py runs/pendulum Pendulum-v1 --steps 20000 --out ppo.zip
"""

import argparse
import math
from typing import Any, cast

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

import roam_rl
from roam_rl.policy.inputs import Inputs
from roam_rl.policy.torch_policy import TorchPolicy, convolve
from roam_rl.spaces import ActionLayout

Env = gymnasium.Env[Any, Any]


class PolicyInputs(gymnasium.Wrapper[Any, Any, Any, Any]):
    """The environment as the policy's network meets it.

    Observations are flat and normalised, with their window or traces. Choices count from 0. A step
    is one decision: it lasts as long as the policy holds an action, and earns all those rewards.

    The fine-tuned model needs this wrapper too, wherever it acts.
    """

    def __init__(self, env: Env, policy: roam_rl.Policy) -> None:
        super().__init__(env)
        own = policy.architecture
        self._agent = policy.for_spaces(env.observation_space, env.action_space)
        self._inputs, self._hold = Inputs(own, policy.tensors), own.acting.hold
        self._actions = ActionLayout(env.action_space)
        width = own.observed_inputs + own.remembered_inputs
        self.observation_space = spaces.Box(-np.inf, np.inf, (width,))
        if own.acting.branches:
            self.action_space = spaces.MultiDiscrete(list(own.acting.branches))
        elif not own.gaussian:
            self.action_space = spaces.Discrete(own.outputs)

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        return self._shown(observation, fresh=True), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        total = 0.0
        for _ in range(self._hold):
            # The environment may change its action in place, so each step gets its own.
            decoded = self._actions.decode(np.reshape(action, (1, -1)))[0]
            observation, reward, terminated, truncated, info = self.env.step(decoded)
            total += float(reward)
            if terminated or truncated:
                break
        return self._shown(observation, fresh=False), total, terminated, truncated, info

    def _shown(self, observation: Any, fresh: bool) -> Any:
        row = np.reshape(self._agent.encode(observation), (1, -1))
        return self._inputs.next(row, np.array([fresh]))[0]


class Convolutions(BaseFeaturesExtractor):
    """The policy's convolutions, if any. Memory bypasses them."""

    def __init__(self, observation_space: spaces.Box, policy: roam_rl.Policy) -> None:
        super().__init__(observation_space, policy.tensors["layers.0.weight"].shape[1])
        self.architecture = policy.architecture
        self.convolutions = TorchPolicy(policy.architecture, policy.tensors).convolutions

    def forward(self, inputs: Tensor) -> Tensor:
        observed, recalled = inputs.tensor_split([self.architecture.observed_inputs], dim=1)
        return torch.cat([convolve(self.architecture, self.convolutions, observed), recalled], 1)


def ppo_from(policy: roam_rl.Policy, make_env: Any, n_envs: int = 1, **settings: Any) -> PPO:
    """A PPO whose actor is a copy of `policy`, and whose critic is new.

    `make_env` is a Gymnasium id or a function that returns an environment, and `settings` go to
    PPO. Raises ValueError if the policy does not fit the environment, or PPO cannot hold it.
    """
    own = policy.architecture
    if own.members:
        raise ValueError("PPO holds one policy, not a mixture; hand it one of policy.members")
    if own.memory.units:
        raise ValueError(
            "PPO has no recurrent policy, so it cannot take a GRU; "
            "pre-train with policy.memory: traces or window, or use roam finetune"
        )
    if own.layer_norm or own.octaves or own.acting.squashed:
        raise ValueError(
            "PPO's policy has no LayerNorm, octaves or squashing, so it cannot take one that SAC "
            "trained; use roam finetune, or hand over the run's replay as a dataset"
        )

    def wrapped() -> Env:
        env = gymnasium.make(make_env) if isinstance(make_env, str) else make_env()
        return PolicyInputs(env, policy)

    network = {
        "net_arch": {"pi": list(own.hidden), "vf": [64, 64]},
        "activation_fn": nn.ReLU if own.activation == "relu" else nn.Tanh,
        "features_extractor_class": Convolutions,
        "features_extractor_kwargs": {"policy": policy},
        # Otherwise the new critic's errors would train the actor's convolutions.
        "share_features_extractor": False,
    }
    model = PPO("MlpPolicy", make_vec_env(wrapped, n_envs), policy_kwargs=network, **settings)

    actor, source = model.policy, TorchPolicy(own, policy.tensors)
    hidden = [each for each in actor.mlp_extractor.policy_net if isinstance(each, nn.Linear)]
    nn.ModuleList([*hidden, actor.action_net]).load_state_dict(source.layers.state_dict())
    convolutions = source.convolutions.state_dict(prefix="convolutions.")
    actor.pi_features_extractor.load_state_dict(convolutions)
    if (log_std := source.action_log_std()) is not None:
        actor.log_std.data.copy_(log_std.data)
    if own.acting.reach:
        # PPO acts in the environment's units, so the last layer takes the scaling in.
        last = cast(nn.Linear, actor.action_net)
        centre, reach = map(last.bias.new_tensor, (own.acting.centre, own.acting.reach))
        last.weight.data.mul_(reach[:, None])
        last.bias.data.mul_(reach).add_(centre)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description="Fine-tune a roam policy with SB3's PPO.")
    parser.add_argument("run", help="a run folder or a policy file")
    parser.add_argument("env", help="the id of the Gymnasium environment, whose reward is learnt")
    parser.add_argument("--steps", type=int, default=20_000, help="of the environment")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="ppo.zip", help="where to save the model")
    given = parser.parse_args()
    try:
        policy = roam_rl.load_policy(given.run)
        model = ppo_from(policy, given.env, seed=given.seed, verbose=1)
    except (ValueError, FileNotFoundError, gymnasium.error.Error) as error:
        parser.error(str(error))
    model.learn(math.ceil(given.steps / policy.architecture.acting.hold)).save(given.out)


if __name__ == "__main__":
    main()
