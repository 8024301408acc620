-- Finding memory for a task's results. `growth` is how many bytes larger they are than its input.
--
-- Results expire and so free their memory, but a batch's rows start to expire only once the batch
-- has ended. If every batch could use the last of the memory, all might stall half done. So one
-- batch at a time is favoured with a higher share of `maxmemory`. The hash `keys.favoured` holds
-- its subqueue, in the field `line`, and when it last stored rows, in the field `grew`.

local keys = require('keys')
local memory = require('memory')
local script = require('script')

local result_memory = {}

-- Makes the task's batch the favoured one, unless another still is. Returns whether it is now.
local function try_to_favour(task)
  local favoured = redis.call('HGET', keys.favoured, 'line')
  if favoured and redis.call('EXISTS', keys.tasks .. favoured) == 1 then
    return favoured == task.subqueue
  end
  redis.call('HSET', keys.favoured, 'line', task.subqueue, 'grew', script.now)
  return true
end

-- Reserves memory for the task's results, and returns whether there was enough.
function result_memory.reserve(task, growth)
  if growth <= 0 then return true end
  if not task.batch then return memory.reserve(growth, memory.SINGLE_RESULTS) end
  if memory.reserve(growth, memory.BATCH_ROWS) then return true end
  return try_to_favour(task) and memory.reserve(growth, memory.FAVOURED_BATCH_ROWS)
end

-- Returns how much memory must be free before it is worth computing this script's results again.
-- On their way in, they are also held in the connection's buffer and in Lua.
function result_memory.needed_to_retry(growth)
  return growth + 2 * memory.argument_bytes()
end

function result_memory.note_progress(task)
  if redis.call('HGET', keys.favoured, 'line') == task.subqueue then
    redis.call('HSET', keys.favoured, 'grew', script.now)
  end
end

-- Returns whether the task's batch is the favoured one, and has had no memory for so long that
-- every other result has expired meanwhile.
function result_memory.has_waited_too_long(task)
  local favoured, grew = unpack(redis.call('HMGET', keys.favoured, 'line', 'grew'))
  local max_wait = script.args.ttl + script.args.memory_patience
  return favoured == task.subqueue and script.now - grew > max_wait
end

-- Returns whether the results are so large that they might not fit even when all others have
-- expired: over half of the memory that is reserved for their kind.
function result_memory.might_never_fit(task, growth)
  local share = memory.SINGLE_RESULTS - memory.NEW_CHECKS
  if task.batch then share = memory.FAVOURED_BATCH_ROWS - memory.BATCH_ROWS end
  return growth > memory.bytes_in(share) / 2
end

return result_memory
