-- Read a job's record and its next chunks of results, all as of the same instant.
--
-- Arguments
--   name      the job's name
--   offset    the index of the first row that is wanted
--   replicas  the setting SUDOKUQ_REPLICAS
-- Reply, a list of
--   1. the text of the record, or nil if there is no such job
--   2. 1 if any of the job's rows are stored, or else 0; Redis can only evict them all together
--   3. the first chunks that have rows at `offset` or after it, up to about a megabyte of them
--   4. the time up to which replicas have confirmed everything, or nil

local keys = require('keys')
local script = require('script')

local MAX_CHUNKS, MAX_BYTES = 16, 2 ^ 20

local args = script.args

local function read_chunks()
  local rows, chunks, bytes, offset = keys.rows .. args.name, {}, 0, args.offset
  while #chunks < MAX_CHUNKS and bytes < MAX_BYTES do
    local chunk, stop =
      unpack(redis.call('ZRANGEBYSCORE', rows, '(' .. offset, '+inf', 'WITHSCORES', 'LIMIT', 0, 1))
    if not chunk then break end
    table.insert(chunks, chunk)
    bytes, offset = bytes + #chunk, stop
  end
  return chunks
end

return script.run(function()
  local text = redis.pcall('GET', keys.record .. args.name)
  if type(text) ~= 'string' then return {false, 0, {}, false} end
  local has_rows = redis.call('EXISTS', keys.rows .. args.name)
  return {text, has_rows, read_chunks(), redis.call('GET', keys.confirmed .. args.replicas)}
end)
