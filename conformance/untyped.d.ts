// These packages ship no types.
declare module 'http-cache-tests/*'
declare module 'node-fetch'
