"""The aggregator role: runs batches through the other stages, then combines and calibrates."""
