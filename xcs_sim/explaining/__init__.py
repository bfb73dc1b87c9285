"""`explain`: what failing runs get wrong, how they got there, and the change that cures them."""
