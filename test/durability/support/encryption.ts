import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { Payload, PayloadCodec } from '@temporalio/common';
import proto from '@temporalio/proto';

const { Payload: PayloadMessage } = proto.temporal.api.common.v1;
const ENCODING = 'binary/encrypted';

/** AES-256-GCM with a fresh key. It refuses a payload that is not encrypted, so nothing can go round it unnoticed. */
export function encryptingCodec(): PayloadCodec {
  const key = randomBytes(32);
  const encrypt = (payload: Payload): Payload => {
    const iv = randomBytes(12);
    const cipher = createCipheriv('aes-256-gcm', key, iv);
    const body = Buffer.concat([cipher.update(PayloadMessage.encode(payload).finish()), cipher.final()]);
    return {
      metadata: { encoding: Buffer.from(ENCODING) },
      data: Buffer.concat([iv, cipher.getAuthTag(), body]),
    };
  };
  const decrypt = ({ metadata, data }: Payload): Payload => {
    if (!data || Buffer.from(metadata?.encoding ?? []).toString() !== ENCODING)
      throw new Error('A payload was not encrypted.');
    const decipher = createDecipheriv('aes-256-gcm', key, data.subarray(0, 12)).setAuthTag(
      data.subarray(12, 28),
    );
    return PayloadMessage.decode(Buffer.concat([decipher.update(data.subarray(28)), decipher.final()]));
  };
  return {
    encode: async (payloads) => payloads.map(encrypt),
    decode: async (payloads) => payloads.map(decrypt),
  };
}
