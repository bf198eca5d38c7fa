"""The density view: basins around peaks, merged where no real valley or neck parts them."""
