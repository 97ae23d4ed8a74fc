-- Changes to the cache entries of one resource. ARGV[1] names the operation, which
-- returns 0 if what it needs is gone. keys.go describes the keys.
local index, entries, body = KEYS[1], KEYS[2], KEYS[3]
local ttl, linger, verified_chunks = ARGV[2], ARGV[3], tonumber(ARGV[4])
local scope, id = ARGV[5], ARGV[6]
if is_newer(redis.call('HGET', entries, 'format')) then return NEWER end

-- Every variant in a hash comes with each lookup, so only the first few keep their body there.
local MAX_FIELDS_FOR_INLINE = 7
local ID_LENGTH, DIGEST_LENGTH = 65, 32
local ANONYMOUS = string.rep('0', DIGEST_LENGTH)
local operations = {}

-- Removes a body, or lets it linger if someone may be streaming it.
local function retire(entry_id)
  local key = index .. ':body:' .. entry_id:sub(-DIGEST_LENGTH)
  if redis.call('HLEN', key) > verified_chunks then
    redis.call('PEXPIRE', key, linger)
  else
    redis.call('UNLINK', key)
  end
end

local function remove(entry_id)
  if redis.call('HDEL', entries, entry_id, entry_id .. ':body') == 1 then retire(entry_id) end
end

local function clear(hash)
  for _, field in ipairs(redis.call('HKEYS', hash)) do
    if #field == ID_LENGTH then retire(field) end
  end
  redis.call('UNLINK', hash)
end

-- If Redis evicted the index, an invalidation may have missed the scope, so it no longer counts.
local function is_indexed()
  return scope == ANONYMOUS or redis.call('ZSCORE', index, scope)
end

local function is_stored()
  return is_indexed() and redis.call('HEXISTS', entries, id) == 1
end

local function extend(key)
  if redis.call('PTTL', key) < tonumber(ttl) then redis.call('PEXPIRE', key, ttl) end
end

local function keep_entries()
  extend(entries)
  if scope == ANONYMOUS then return end
  local now = now_ms()
  redis.call('ZADD', index, 'GT', string.format('%d', now + ttl), scope)
  redis.call('ZREMRANGEBYSCORE', index, 0, now - 1)
  extend(index)
end

function operations.commit(meta, position, chunk)
  local chunks = tonumber(position) + 1
  if chunks > 1 and redis.call('HLEN', body) < chunks - 1 then return 0 end
  if not is_indexed() and redis.call('EXISTS', entries) == 1 then clear(entries) end
  -- Redis refuses a script for lack of memory only at its first write, so that is one that adds.
  redis.call('HSET', entries, 'format', FORMAT, id, meta)
  local variant = id:sub(1, DIGEST_LENGTH)
  for _, field in ipairs(redis.call('HKEYS', entries)) do
    if #field == ID_LENGTH and field ~= id and field:sub(1, DIGEST_LENGTH) == variant then remove(field) end
  end
  if chunks == 1 and redis.call('HLEN', entries) <= MAX_FIELDS_FOR_INLINE then
    redis.call('HSET', entries, id .. ':body', chunk)
  else
    redis.call('HSET', body, position, chunk)
    redis.call('PEXPIRE', body, ttl)
  end
  keep_entries()
  return 1
end

function operations.update(meta)
  if not is_stored() then return 0 end
  if redis.call('HEXISTS', entries, id .. ':body') == 0 and redis.call('EXISTS', body) == 0 then
    operations.delete()
    return 0
  end
  redis.call('HSET', entries, id, meta)
  extend(body)
  keep_entries()
  return 1
end

function operations.delete()
  remove(id)
  if redis.call('HLEN', entries) == 1 then -- only the format is left
    redis.call('UNLINK', entries)
    redis.call('ZREM', index, scope)
  end
  return 1
end

function operations.hold()
  if redis.call('PTTL', body) < tonumber(linger) then redis.call('PEXPIRE', body, linger) end
  return 1
end

-- Here entries is the hash of the anonymous scope.
function operations.invalidate()
  clear(entries)
  for _, other in ipairs(redis.call('ZRANGE', index, 0, -1)) do clear(index .. ':' .. other) end
  redis.call('UNLINK', index)
  return 1
end

return operations[ARGV[1]](unpack(ARGV, 7))
