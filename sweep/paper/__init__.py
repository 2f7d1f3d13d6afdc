"""The paper, reproduced: its experiments, and its claims beside what they measure."""
