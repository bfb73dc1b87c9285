"""The first stage: the inputs that pay alike, each class as a Boolean function."""
