"""One kind of fetch a class. To add one, write its class here and name it in the planner."""
