-- End the leases and rests that have run out, and send the messages that the queues are short of.
-- Each step is bounded. Returns the number of leases ended, and 1 if there is more to do.

local TASKS_A_STEP, LEASES_A_STEP = 100, 8 -- Ending a lease may rewrite hundreds of records.
local LOOK_AGAIN = 1000
local BACKLOG = {boards = true, waiting = true, room = true} -- The last is the first release's.
local NO_ROOM = {
  code = 'out_of_memory',
  message = 'Redis has had no room for the rest of its rows: split the batch, or raise maxmemory',
}

local recovered, more = 0, false

local function due(index)
  local ids = call('ZRANGEBYSCORE', key(index), '-inf', now, 'LIMIT', 0, TASKS_A_STEP)
  more = more or #ids == TASKS_A_STEP
  return ids
end

local function end_timers()
  for _, id in ipairs(due('timers')) do
    if recovered == LEASES_A_STEP then
      more = true
      return
    end
    call('ZREM', key('timers'), id)
    local task = load_task(id)
    if task.token then
      local redis_was_away = task.claimed <= total('outage')
      retry(task, not redis_was_away and 'its worker stopped answering' or nil, true)
      recovered = recovered + 1
    elseif not is_dropped(task) then
      enqueue(task, 'front') -- If it cannot be read, the claim deals with that.
    end
  end
end

local function resume_stalled()
  for _, id in ipairs(due('stalled')) do
    local task = load_task(id)
    local batch = task.batch and open_batch(task) -- Which drops the line of one that has ended.
    if is_dropped(task) then
      call('ZREM', key('stalled'), id)
    elseif take_room_for_results(task, task.growth or 0) then
      call('ZREM', key('stalled'), id)
      enqueue(task, 'head')
    elseif batch and is_hopeless(task) then
      batch.error = NO_ROOM
      end_job(task.batch, batch, 'failed')
    else
      call('ZADD', key('stalled'), now + LOOK_AGAIN, id)
    end
  end
end

-- With no task anywhere there is no backlog, whatever a corrupt one may have left in the totals.
local function correct_totals()
  local indexes = {turns(BOTH, CHECKS), turns(BOTH, BULK), key('timers'), key('stalled')}
  if call('EXISTS', unpack(indexes)) > 0 or has_parcels() then return end
  for _, counter in ipairs(call('HKEYS', TOTALS)) do
    if BACKLOG[string.match((string.gsub(counter, '^tenant:[^:]*:', '')), '^[^:]*')] then
      count(counter, -total(counter))
    end
  end
end

write_even_when_full()
if args.saw_outage then call('HSET', TOTALS, 'outage', now) end
replace_lost_messages()
end_timers()
resume_stalled()
more = drop_expired_webhooks(TASKS_A_STEP) or more
more = take_over_waiting_parcels() or more
more = take_over_due_parcels() or more
correct_totals()
return {recovered, more and 1 or 0}
