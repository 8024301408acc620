-- End the reservations of producers that died, and send the messages that the queues are short of.
-- Returns nil, unless the partitions are due a sweep, which is then the caller's to make. In that
-- case it returns those that the hub believes to have a backlog.

write_even_when_full()
end_overdue_reservations()
replace_lost_messages()
if not call('SET', key('swept'), '', 'NX', 'PX', args.interval) and not args.anyway then return nil end

local shares, busy = call('HGETALL', key('shares')), {}
for i = 1, #shares, 2 do
  if not string.find(shares[i + 1], '"counters":{}', 1, true) then table.insert(busy, shares[i]) end
end
return busy
