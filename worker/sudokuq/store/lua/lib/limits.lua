-- The limits on boards that are accepted and not yet judged: the tenant's, and each queue's.

local function backlog(tenant)
  return total(of_tenant(tenant, 'boards:' .. CHECKS)) + total(of_tenant(tenant, 'boards:' .. BULK))
end

-- How many more boards fit within each. A partition of a Cluster is given none: the hub has them.
local function open_limits()
  local tenant_left = args.tenant_limit and args.tenant_limit - backlog(args.tenant) or math.huge
  local queue_left = {}
  for _, queue in ipairs(QUEUES) do
    queue_left[queue] = args.queue_limit and args.queue_limit - total('boards:' .. queue) or math.huge
  end
  return {tenant = tenant_left, queues = queue_left}
end

-- The limit that so many more boards would pass, if any.
local function limit_passed(left, queue, boards)
  return boards > left.tenant and 'tenant' or boards > left.queues[queue] and 'queue'
end

local function take_boards(left, queue, boards)
  left.tenant, left.queues[queue] = left.tenant - boards, left.queues[queue] - boards
end
