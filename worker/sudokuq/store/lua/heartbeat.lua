-- Note that a worker is alive, or that it has shut down.
--
-- Arguments
--   name       the worker's name
--   alive_for  for how many more milliseconds it counts as alive; false if it has shut down
--   ARGV[2]    its status, as a JSON object
-- Reply
--   nil.

local keys = require('keys')
local script = require('script')

local args = script.args

local function remove_dead_workers()
  for _, text in ipairs(redis.call('HVALS', keys.workers)) do
    local worker = cjson.decode(text)
    if worker.alive_until < script.now then redis.call('HDEL', keys.workers, worker.name) end
  end
end

return script.run(function()
  script.allow_writes_when_full()
  if not args.alive_for then
    redis.call('HDEL', keys.workers, args.name)
    return
  end
  local status = '{"alive_until":' .. (script.now + args.alive_for) .. ',' .. string.sub(ARGV[2], 2)
  local is_new_worker = redis.call('HSET', keys.workers, args.name, status) == 1
  if is_new_worker then remove_dead_workers() end
end)
