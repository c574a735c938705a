// Temporal's SDK captures and source-maps a stack for each promise of a workflow, at a cost that grows with its depth.
// Only the packaged bundle loads this file: a user's own workflows keep their full stacks.
Error.stackTraceLimit = 3;
