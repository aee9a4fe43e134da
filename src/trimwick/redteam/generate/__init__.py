"""Has a model write questions, and adds those that a person keeps to the project."""
