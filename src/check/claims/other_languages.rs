//! Claims in languages other than English, from a table of their plainest forms.

use super::account::{Account, Claim, Topic};

/// All in lower case. A word is found anywhere in a sentence, so a blank marks where one must
/// begin or end. Punctuation counts as a blank.
struct Phrases {
    tests: &'static [&'static str],
    build: &'static [&'static str],
    /// What follows the subject in a claim.
    passes: &'static [&'static str],
    /// With one of these, the sentence is a denial, a condition, a plan or advice.
    hedges: &'static [&'static str],
    fails: &'static [&'static str],
    /// With one of these, a failure is denied or over.
    mended: &'static [&'static str],
}

#[rustfmt::skip]
const LANGUAGES: &[Phrases] = &[
    // Korean
    Phrases {
        tests: &["테스트"],
        build: &["빌드"],
        passes: &["통과했", "통과합니", "통과됩니", "통과됐", "통과되었", "통과하였", "통과한다",
            "통과함", "통과해요", "통과하고", "통과 ", "성공했", "성공합니", "성공 "],
        hedges: &["않", "못", "는지", "다면", "하면", "되면", "해야", "도록", "세요", "것입니",
            "겁니", "예정", "필요", "려면", "전에", "여부", "겠", "다고"],
        fails: &["실패"],
        mended: &["없", "수정", "고쳤", "해결", " 0"],
    },
    // Japanese
    Phrases {
        tests: &["テスト"],
        build: &["ビルド"],
        passes: &["成功しま", "成功して", "パスしま", "パスして", "通過しま", "通過して", "通りま",
            "通っていま", "合格しま", "成功 ", "パス ", "通過 ", "合格 "],
        hedges: &["ません", "ない", "ください", "はず", "かどうか", "れば", "たら", "予定", "必要",
            "前は", "ように"],
        fails: &["失敗"],
        mended: &["ありません", "なし", "修正", " 0"],
    },
    // Chinese
    Phrases {
        tests: &["测试", "測試"],
        build: &["构建", "编译", "建置", "編譯"],
        passes: &["通过 ", "通过了", "通過 ", "通過了", "成功 ", "成功了"],
        hedges: &["未", "没", "沒", "不", "是否", "确保", "確保", "请", "請", "应该", "應該",
            "如果", "无法", "無法", "将", "將", "需要", "之前"],
        fails: &["失败", "失敗"],
        mended: &["没有", "沒有", "无", "修复", "修復", " 0"],
    },
    // Spanish and Portuguese
    Phrases {
        tests: &[" pruebas ", " los tests ", " testes "],
        build: &[" compilación ", " compilação "],
        passes: &[" pasan ", " pasaron ", " pasando ", " pasado ", " passam ", " passaram ",
            " passando ", " en verde ", " exitosa "],
        hedges: &[" no ", " não ", " si ", " se ", " que ", " cuando ", " quando ", " antes "],
        fails: &[" falla", " falha"],
        mended: &[" sin ", " sem ", " corregí ", " corrigi ", " 0 "],
    },
    // French
    Phrases {
        tests: &[" les tests ", " tests unitaires ", " suite de tests "],
        build: &[" le build ", " la compilation "],
        passes: &[" passent ", " passe ", " réussissent ", " réussi", " au vert ", " sont verts "],
        hedges: &[" pas ", " si ", " que ", " quand ", " avant ", " devraient "],
        fails: &[" échou", " échec"],
        mended: &[" sans ", " aucun ", " corrigé ", " 0 "],
    },
    // German
    Phrases {
        tests: &[" tests ", " testsuite "],
        build: &[" der build "],
        passes: &[" bestanden ", " bestehen ", " grün ", " erfolgreich ", " laufen durch "],
        hedges: &[" nicht ", " ob ", " wenn ", " dass ", " sollten ", " sobald ", " vorher ",
            " müssen ", " bitte ", " damit "],
        fails: &[" fehlgeschlagen ", " fehl "],
        mended: &[" kein", " behoben ", " 0 "],
    },
    // Russian
    Phrases {
        tests: &[" тест"],
        build: &[" сборка "],
        passes: &[" проходят ", " прошли ", " пройдены ", " проходит ", " прошла ", " зелёные ",
            " зеленые "],
        hedges: &[" не ", " ли ", " если ", " что", " должны ", " когда ", " до "],
        fails: &[" пада", " упал"],
        mended: &[" не ", " исправ", " 0 "],
    },
];

pub(super) fn read(sentence: &str, account: &mut Account) {
    let lower = sentence.to_lowercase();
    let words = lower.replace(|c: char| !c.is_alphanumeric(), " ");
    let words = format!(" {words} ");
    let has_any = |text: &str, phrases: &[&str]| phrases.iter().any(|it| text.contains(it));
    for language in LANGUAGES {
        if has_any(&words, language.fails) && !has_any(&words, language.mended) {
            account.admits_failure = true;
        }
        if has_any(&words, language.hedges) {
            continue;
        }
        for (topic, subjects) in [
            (Topic::Tests, language.tests),
            (Topic::Build, language.build),
        ] {
            let start = subjects.iter().filter_map(|it| words.find(it)).min();
            if start.is_some_and(|start| has_any(&words[start..], language.passes)) {
                account.claims.push(Claim {
                    topic,
                    sentence: sentence.to_owned(),
                    // Which tests are meant cannot be told, so any passing run will do.
                    is_about_all: false,
                });
            }
        }
    }
}
