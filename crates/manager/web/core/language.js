// Chooses the language of the page: the one picked here before, or else the browser's.

const CHOICE = "toolbay.language";
const [ENGLISH, CHINESE] = [
  { locale: "en", name: "English" },
  { locale: "zh-CN", name: "中文" },
];

const inChinese = (localStorage.getItem(CHOICE) ?? navigator.language).startsWith("zh");

export const { locale } = inChinese ? CHINESE : ENGLISH;
export const otherLanguage = inChinese ? ENGLISH : CHINESE;

export function switchLanguage() {
  localStorage.setItem(CHOICE, otherLanguage.locale);
  location.reload();
}

/**
 * Each folder's `words.js` gives its text in both languages. The type checker finds a missing translation.
 * @template Words
 * @param {Words} english
 * @param {NoInfer<Words>} chinese
 */
export const translated = (english, chinese) => (inChinese ? chinese : english);
