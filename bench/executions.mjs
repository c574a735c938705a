/** The event count and size of each execution of a workflow, oldest first. */
export async function executionsOf(client, workflowId) {
  const found = [];
  for (let runId; runId !== '';) {
    const {
      historyLength,
      historySize,
      runId: id,
    } = await client.workflow.getHandle(workflowId, runId).describe();
    found.unshift({ events: historyLength, bytes: historySize });
    const request = { namespace: 'default', execution: { workflowId, runId: id }, maximumPageSize: 1 };
    const { history } = await client.workflowService.getWorkflowExecutionHistory(request);
    runId = history.events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  }
  return found;
}
