"""A bound on work, since a small file can stand for a great many jobs."""


class TooMuchWork(Exception):
    pass


class Budget:
    def __init__(self, steps: int) -> None:
        self._left = steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooMuchWork
