"""placeholder"""


class Batch:
    @classmethod
    def plan(cls, *a):
        return None
