# Only sets a variable.
if test -d /; then COLOUR=green; fi
export COLOUR
