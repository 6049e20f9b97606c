"""A target has `seeds()`, and `check(data)`, which may raise only a LysiteError.

It may also have `mutate(data, random)`, which takes turns with libFuzzer's own mutations.
"""
