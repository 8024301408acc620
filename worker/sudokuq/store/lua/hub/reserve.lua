-- Set aside room under the limits for jobs on their way to partitions, in place of any that this
-- reservation held. `args.runs` are of like jobs: their queue, the boards of each, and how many.
-- Returns for each run how many of its jobs fit, and the limit in the way of the rest.

write_even_when_full()
hear_reports()
end_reservation(args.reservation)
end_overdue_reservations()

local left, counters, granted = open_limits(), {}, {}
for i, run in ipairs(args.runs) do
  local queue, boards, jobs = unpack(run)
  local fitting = math.max(math.min(jobs, math.floor(math.min(left.tenant, left.queues[queue]) / boards)), 0)
  local counter = of_tenant(args.tenant, 'boards:' .. queue)
  take_boards(left, queue, fitting * boards)
  counters[counter] = (counters[counter] or 0) + fitting * boards
  granted[i] = {fitting, limit_passed(left, queue, boards) or ''}
end
replace_counters(args.reservation, {}, counters)
save_share(args.reservation, {counters = counters})
call('ZADD', key('reservations'), now + args.lasts, args.reservation)
return granted
