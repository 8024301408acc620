-- Accept jobs. Returns the time, then what `admit` said of each.

local reply = {now}
for i, entry in ipairs(args.entries) do
  reply[i + 1] = admit(entry, 'tail')
end
close_parcels('tail')
return reply
