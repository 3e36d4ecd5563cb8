"""V-COCO's actions and roles (Gupta and Malik), and the verb that stands for each."""

_TABLE = """
hold-obj stand sit-instr ride-instr walk look-obj hit-instr hit-obj eat-obj eat-instr jump-instr
lay-instr talk_on_phone-instr carry-obj throw-obj catch-obj cut-instr cut-obj run
work_on_computer-instr ski-instr surf-instr skateboard-instr smile drink-instr kick-obj point-instr
read-obj snowboard-instr
"""
_TWO_ROLES = ("hit", "eat", "cut")


def verb_of(action: str, role: str) -> str:
    return f"{action}_with" if role == "instr" and action in _TWO_ROLES else action


_PARTS = [name.partition("-")[::2] for name in _TABLE.split()]
# All in the data set's order. A body action has no role.
ACTION_OF = {verb_of(action, role): action for action, role in _PARTS}
ROLE_OF = {verb_of(action, role): role for action, role in _PARTS if role}
VERBS = tuple(ACTION_OF)
ACTIONS = tuple(dict.fromkeys(ACTION_OF.values()))
