-- Note that a worker is alive for a while longer or, with no `alive_for`, that it has left.

write_even_when_full()
if not args.alive_for then return call('HDEL', WORKERS, args.worker.name) end

args.worker.alive_until = now + args.alive_for
if call('HSET', WORKERS, args.worker.name, cjson.encode(args.worker)) == 1 then
  -- Each newcomer clears out those that died without a word.
  for _, text in ipairs(call('HVALS', WORKERS)) do
    local worker = cjson.decode(text)
    if worker.alive_until < now then call('HDEL', WORKERS, worker.name) end
  end
end
