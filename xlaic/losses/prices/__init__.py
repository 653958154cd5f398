"""What a price needs besides a curve: its interval, the losses a year, and the experience that it is held against."""
