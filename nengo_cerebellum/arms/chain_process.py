"""The 10-DoF chain as a Node."""

import numpy as np

from nengo_cerebellum.arms.chain import N_JOINTS, Chain, kinematics
from nengo_cerebellum.compiled import KernelProcess, kernel


class ChainProcess(KernelProcess):
    """From a posture to x, y and z of shoulder, elbow, wrist and hand."""

    def __init__(self, chain: Chain):
        super().__init__(size_in=N_JOINTS, size_out=12)
        self.chain = chain

    def constants(self, dt: float) -> tuple[np.ndarray]:
        return (self.chain.lengths,)

    @staticmethod
    @kernel
    def step(posture: np.ndarray, out: np.ndarray, lengths: np.ndarray) -> None:
        points = kinematics(lengths, posture.copy())[0]
        for i in range(len(out)):
            out[i] = points[1 + i // 3, i % 3]
