"""The Muon update (Jordan et al. 2024) for convolution kernels. torch's own takes matrices only."""

import torch

_MOMENTUM = 0.95
_NEWTON_SCHULZ_STEPS = 4
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
"""The coefficients of the odd polynomial that drives each singular value towards 1."""
_ADAM_SCALE = 0.2
"""The usual size of an AdamW update, for one learning rate to suit both."""


def _orthogonalised(matrix: torch.Tensor, precision: torch.dtype) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T, precision).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    x = (matrix / (matrix.norm() + 1e-7)).to(precision)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        x = torch.addmm(x, polynomial, x, beta=linear)
    return x


class Muon(torch.optim.Optimizer):
    """Momentum whose step is made nearly orthogonal."""

    def __init__(self, kernels: list[torch.nn.Parameter], rate: float, decay: float, precision: torch.dtype) -> None:
        super().__init__(kernels, {"lr": rate, "decay": decay})
        self._precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
            look_ahead = kernel.grad.lerp(momentum, _MOMENTUM).reshape(len(kernel), -1)
            update = _orthogonalised(look_ahead, self._precision)
            kernel.mul_(1 - group["lr"] * group["decay"])
            kernel.sub_(update.reshape(kernel.shape), alpha=group["lr"] * _ADAM_SCALE * max(update.shape) ** 0.5)
