import numpy as np

from nengo_cerebellum.compiled import KernelProcess, kernel


class GolgiInhibition(KernelProcess):
    def __init__(self, physiology):
        super().__init__(1, 1)
        self.physiology = physiology

    def initial_state(self, size_in, dt):
        return {"tonic": np.array([0.5 * self.physiology.granule_drive])}

    def constants(self, dt):
        p = self.physiology
        return p.granule_rate, p.golgi_p, dt / p.golgi_tau

    @staticmethod
    @kernel
    def step(rate, out, tonic, target, gain, adaptation):
        excess = rate[0] / target - 1
        tonic[0] = max(tonic[0] + adaptation * excess, 0)
        out[0] = max(tonic[0] + gain * excess, 0)
