# The isonn command.
