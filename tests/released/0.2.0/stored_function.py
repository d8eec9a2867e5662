"""A pickle names its function, so this one must stay importable."""


def points(frame):
    return frame.income / 1000 - 5 * frame.open_debts + 10 * (frame.housing == "own")
