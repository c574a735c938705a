/**
 * Ids are paths. `ticket-42~5f3a9c21d0` is the path of the thread `ticket-42`, and its tag tells it from an
 * earlier thread of that id. A child is `<parent's path>/researcher-1`, and an approval `<path>:ask-1`.
 */

const TAG_LENGTH = 10;

export function threadPath(threadId: string, firstRunId: string): string {
  return `${threadId}~${firstRunId.slice(-TAG_LENGTH)}`;
}

export function childId(parentPath: string, agent: string, number: number): string {
  return `${parentPath}/${agent.slice(0, 24)}-${number}`;
}

export function isChildId(id: string): boolean {
  return new RegExp(`~[\\da-f]{${TAG_LENGTH}}(/[\\w.-]+-\\d+)+$`).test(id);
}

export function shortId(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}

export function isBelow(path: string, id: string): boolean {
  return id.startsWith(`${path}/`);
}

export function approvalId(path: string, number: number): string {
  return `${path}:ask-${number}`;
}

export function parseApprovalId(id: string): { path: string; number: number } | undefined {
  const [, path, number] = /^(.+):ask-([1-9]\d*)$/s.exec(id) ?? [];
  return path === undefined ? undefined : { path, number: Number(number) };
}

/** Names a tool call in events and transcripts. A provider's own ids may repeat. */
export function callId(modelCall: number | string, index: number): string {
  return `${modelCall}.${index + 1}`;
}
