"""Each limit at its default value, from just under and just over, in 2 GiB of memory."""
