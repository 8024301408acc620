-- Celery messages. A queue has one for each task that waits in it. They are all alike: a message
-- names no task, and only tells a worker to claim one.

local MOST_MESSAGES = 1000 -- Sent or withdrawn by one script. The sweeper sends any more.

local owed_to = {} -- For each queue, messages to send or, if negative, to spare, tasks aside.

local function list_of(queue)
  return PREFIX == 'sudokuq:' and queue or key(queue)
end

-- Celery's protocol 2 in kombu's Redis envelope. The arguments are those that a worker of the
-- first release expects. It finds nothing under them, and lets the message pass.
local function message(queue)
  return [=[{"body":"[[\"\",0],{},{}]",]=]
    .. '"content-type":"application/json","content-encoding":"utf-8",'
    .. '"headers":{"lang":"py","task":"sudokuq.run","id":"run"},'
    .. '"properties":{"delivery_tag":"run","delivery_info":{"exchange":"","routing_key":"'
    .. queue .. '"}}}'
end

local function owe_messages(queue, messages)
  owed_to[queue] = (owed_to[queue] or 0) + messages
end

local function send_messages(queue, messages)
  local text, copies = message(queue), {}
  for i = 1, messages do copies[i] = text end
  if messages > 0 then call('LPUSH', list_of(queue), unpack(copies)) end
end

-- Stops at a Celery caller's message. One of ours that stays costs a worker one empty claim.
local function withdraw_messages(queue, messages)
  local text = message(queue)
  for _ = 1, messages do
    if call('LINDEX', list_of(queue), 0) ~= text then return end
    call('LPOP', list_of(queue))
  end
end

-- A message that a worker has just taken looks lost too. The spare one costs an empty claim.
local function replace_lost_messages()
  for _, queue in ipairs(QUEUES) do
    owe_messages(queue, math.max(total('waiting:' .. queue) - call('LLEN', list_of(queue)), 0))
  end
end

-- Runs when a script ends, so that no script has to think of messages.
local function balance_messages()
  for _, queue in ipairs(QUEUES) do
    local owed = (changes['waiting:' .. queue] or 0) + (owed_to[queue] or 0)
    if owed > 0 then
      send_messages(queue, math.min(owed, total('waiting:' .. queue), MOST_MESSAGES))
    elseif owed < 0 then
      withdraw_messages(queue, math.min(-owed, MOST_MESSAGES))
    end
  end
end
