# For `cordon debug`: runs a test with all the processes that it starts, and stops in the one that crashes.
set detach-on-fork off
set schedule-multiple on
run
# gdb also stops whenever a child exits, and then has no current thread.
while $_thread == 0 && $_inferior != 1
  inferior 1
  continue
end
