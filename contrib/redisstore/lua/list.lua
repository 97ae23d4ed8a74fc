-- Returns the fields and values of one hash of entries, without the inline bodies.
local reply = {}
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  if field:sub(-5) ~= ':body' then
    table.insert(reply, field)
    table.insert(reply, redis.call('HGET', KEYS[1], field))
  end
end
return reply
