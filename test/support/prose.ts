const WORDS = {
  latin:
    'the a of to in and is on by we it log test file line user key row queue retry cache error build token index parse fails reads slow value 42 2019 v3 id=7 (ok) src/db.ts',
  cyrillic:
    'и в не на что это файл строка ошибка очередь запрос ответ сервер данные проверка значение время работа',
  japanese:
    'の は を に が 設定 障害 記録 処理 結果 確認 利用者 サーバー ファイル エラー しました です 。 、',
  devanagari: 'और में है की यह नहीं फ़ाइल त्रुटि सर्वर उत्तर समय काम जाँच परिणाम उपयोगकर्ता',
};
export type Script = keyof typeof WORDS;

/** Seeded text that the loopback provider counts as about this many tokens. No tokenizer can compress it as a repeat. */
export function prose(tokens: number, { seed = 1, script = 'latin' as Script } = {}): string {
  const words = WORDS[script].split(' ');
  let state = seed + 1;
  let text = '';
  for (let bytes = 0, count = 1; bytes < tokens * 4; count++) {
    state = (state * 48_271) % 2_147_483_647;
    const word = words[state % words.length] + (count % 16 === 0 ? '\n' : script === 'japanese' ? '' : ' ');
    text += word;
    bytes += Buffer.byteLength(word);
  }
  return text;
}
