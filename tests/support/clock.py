class ManualClock:
    """Time that moves only when something sleeps."""

    def __init__(self, start=1_800_000_000.0):
        self.time = start
        self.slept = []

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.slept.append(seconds)
        self.time += max(seconds, 0)
