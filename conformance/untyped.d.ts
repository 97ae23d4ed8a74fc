// The suite ships no types.
declare module 'http-cache-tests/*'
