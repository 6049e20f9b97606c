"""Long runs that check reliability, not speed: `load` and `limits`. docs/reliability.md describes them."""
