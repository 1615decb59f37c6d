"""The Muon update for convolution kernels; torch's own takes matrices only, and works in bfloat16, which is slow on
most CPUs.
"""

import torch


class Muon(torch.optim.Optimizer):
    """Momentum whose step is made nearly orthogonal, scaled to suit AdamW's learning rate."""

    def __init__(self, kernels: list[torch.nn.Parameter], rate: float, decay: float) -> None:
        super().__init__(kernels, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel)).lerp_(kernel.grad, 0.05)
            update = kernel.grad.lerp(momentum, 0.95).reshape(len(kernel), -1)
            tall = update.shape[0] > update.shape[1]
            x = (update.T if tall else update) / (update.norm() + 1e-7)
            for _ in range(4):  # Newton-Schulz
                gram = x @ x.T
                x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
            kernel.mul_(1 - group["lr"] * group["decay"])
            kernel.sub_((x.T if tall else x).reshape(kernel.shape), alpha=group["lr"] * 0.2 * max(x.shape) ** 0.5)
