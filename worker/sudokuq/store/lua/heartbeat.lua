-- Note that a worker is alive for a while longer or, with no `alive_for`, that it has left.

write_even_when_full()
local workers = key('workers')
if not args.alive_for then return call('HDEL', workers, args.name) end

local status = '{"alive_until":' .. (now + args.alive_for) .. ',' .. string.sub(ARGV[2], 2)
if call('HSET', workers, args.name, status) == 1 then
  -- Each newcomer clears out those that died without a word.
  for _, text in ipairs(call('HVALS', workers)) do
    local worker = cjson.decode(text)
    if worker.alive_until < now then call('HDEL', workers, worker.name) end
  end
end
