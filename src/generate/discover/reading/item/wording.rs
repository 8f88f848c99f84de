//! Whether words offer a command as a choice, in the languages that documents are often written in.

use regex::regex;

/// `text`, in lower case, says outright that the step may be left out.
pub(super) fn calls_optional(text: &str) -> bool {
    let optional = regex!(
        "optional|optionnel|facultati|facoltativ|opcional|opzional|optioneel|opcjonaln|opsional|wahlweise|bei bedarf|\
         valfri|valgfri|valinnai|voliteln|opțional|opcionális|isteğe bağlı|opsiyonel|tùy chọn|tuỳ chọn|không bắt buộc|\
         необязательн|не обязательн|опциональн|по желанию|необов.язков|за бажанням|προαιρετικ|\
         可选|可選|选装|選用|非必[须需須]|任意[)）:：での]|オプション[)）:：で]|省略可|선택 ?사항|선택적|[(]선택[)]|\
         اختیاری|اختياري|אופציונלי|वैकल्पिक|not required|gpu|cuda"
    );
    // "Required and optional packages" are not all optional.
    let mixed = regex!(r"not optional|non-optional|(?:and|&) optional|optional and");
    optional.is_match(text) && !mixed.is_match(text)
}

/// `text`, in lower case, ties the step to what the reader wants.
pub(super) fn leaves_a_choice(text: &str) -> bool {
    regex!(
        "if you (?:also )?(?:want|wish|plan|would like)|if you'd like|if desired|\
         (?:wenn|falls) (?:sie|du) .*(?:möchte|wollen|willst)|falls gewünscht|si vous (?:le )?(?:souhaitez|voulez)|\
         si (?:lo )?(?:desea|quiere)|se (?:você )?(?:quiser|desejar)|se (?:vuoi|desideri)|als je .*wilt|jeśli chcesz|\
         если (?:вы )?хотите|при желании|якщо (?:ви )?хочете|如需|如果[你您]?(?:需要|想|希望)|若需|必要に応じて|たい場合|원하[시는면]|필요한 경우"
    )
    .is_match(text)
}

/// `text`, in lower case, sets the step against the one before.
pub(super) fn offers_another_way(text: &str) -> bool {
    let opening = regex!(
        r"^[^\w]*(?:(?:or|oder|ou|o|oppure|lub|albo|eller|nebo|veya|atau|hoặc|или|либо|або)(?:[ ,:.*_)]|$)|或|または|もしくは|あるいは|또는|혹은|أو )"
    );
    let anywhere = regex!(
        "alternativ|alternatief|alternatyw|instead|stattdessen|à la place|en su lugar|em vez disso|in plaats daarvan|\
         альтернатив|вместо этого|也可以|亦可|代わりに|대신"
    );
    opening.is_match(text.trim_start()) || anywhere.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_are_recognized_in_several_languages() {
        for text in [
            "（可选）加速：",
            "(facultatif) :",
            "необязательно:",
            "(任意) 高速化",
        ] {
            assert!(calls_optional(text), "{text}");
        }
        assert!(!calls_optional(
            "install the required and optional packages:"
        ));
        for text in [
            "or:",
            "**oder** mit uv:",
            "或者：",
            "или так:",
            "alternativamente:",
        ] {
            assert!(offers_another_way(text), "{text}");
        }
        for text in [
            "order matters:",
            "organize the files:",
            "outside the folder:",
        ] {
            assert!(!offers_another_way(text), "{text}");
        }
    }
}
