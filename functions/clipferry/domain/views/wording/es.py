"""Spanish. Model-translated, and not checked by a native speaker."""

from clipferry.domain.broadcasts import Control, Phase
from clipferry.domain.chat.chat_profiles import AccessStatus
from clipferry.domain.failures import Reason
from clipferry.domain.media.files import Kind
from clipferry.domain.views.wording.catalogue import Words

WORDS = Words(
    start="Envíame el enlace de un vídeo y te lo devuelvo listo para verlo aquí.",
    description=(
        "Envíame el enlace de un vídeo o de una publicación y te devuelvo el vídeo o sus fotos, "
        "listos para verlos aquí. Añádeme a un grupo y haré lo mismo con los enlaces que se "
        "compartan."
    ),
    short_description="Envía un enlace y recibe su vídeo o sus fotos en el chat.",
    add_to_group="Añadir a un grupo",
    help=(
        "Un mensaje admite hasta {links} enlaces, y trabajo con {open_jobs} a la vez como "
        "máximo en cada chat.\n\n"
        "Escribe 360p o 1:05-1:30 junto a un enlace para esa calidad o ese tramo.\n\n"
        "/video ENLACE: el vídeo\n"
        "/audio o /mp3 ENLACE: solo el sonido\n"
        "/clip ENLACE 1:05-1:30: solo ese tramo\n"
        "/gif ENLACE: un bucle de hasta {gif_seconds} s\n"
        "/subs ENLACE [idioma]: los subtítulos\n"
        "/file ENLACE: el original intacto\n"
        "/verbose ENLACE: el vídeo y cómo lo obtuve\n"
        "También funcionan como respuesta a un mensaje con un enlace.\n\n"
        "/delete, como respuesta: borra un vídeo que pediste\n"
        "/settings: calidad, títulos y más\n"
        "/forget: borra lo que guardo de ti\n"
        "/unsubscribe: sin anuncios\n"
        "#skip en un mensaje: no lo toco\n"
        "@{bot} ENLACE: úsame en cualquier chat"
    ),
    link_usage="Envía /{command} con un enlace, o como respuesta a un mensaje que lo tenga.",
    which_link="¿Qué enlace? Envíalo como respuesta a este mensaje.",
    word_not_understood=(
        "No entiendo «{word}». Junto a un enlace puedes escribir una calidad, como 360p, o un "
        "inicio y un final posterior, como 1:05-1:30 o 1:05-."
    ),
    unknown_command="No conozco ese comando. /help muestra los míos.",
    clip_usage=(
        "Envía /clip con un enlace, o como respuesta a uno, más un inicio y un final "
        "posterior: 1:05-1:30, 65-90 o 1m5s-1m30s."
    ),
    delete_usage="Envía /delete como respuesta a uno de mis vídeos.",
    cannot_delete=(
        "No puedo borrarlo. Telegram me deja borrar mis mensajes durante 48 horas. Un vídeo "
        "enviado en modo inline es un mensaje de quien lo envió, y solo puedo borrarlo como "
        "administrador con ese permiso."
    ),
    only_links=(
        "Solo trabajo con enlaces, no con archivos que me envíes. Envíame el enlace de un vídeo."
    ),
    no_link="No veo ningún enlace. Envíame el enlace de un vídeo, o /help.",
    links_left_out="Tomo {links} enlaces por mensaje. Envía el resto ({count}) en otro.",
    forgotten=(
        "He borrado tus ajustes y los enlaces que ya terminé para ti. Los recuentos de hoy "
        "desaparecen en un día. Se conserva lo que los administradores decidieron sobre tu "
        "acceso."
    ),
    our_fault="Algo falló por mi parte y no pude procesarlo. Inténtalo más tarde.",
    muted=(
        "Vas demasiado rápido. Te ignoraré {seconds} segundos; después, vuelve a enviar el resto."
    ),
    getting="Obteniendo el vídeo…",
    paused="Estoy en pausa por mantenimiento. Guardo tu enlace para después.",
    downloading="Descargando… {percent}% de {total} MB",
    downloaded="Descargando… {done} MB",
    converting="Preparándolo para reproducir…",
    retrying="No funcionó; reintentando, intento {attempt} de {of}…",
    long_video="Ese vídeo dura {minutes} min. ¿Lo envío aquí?",
    clip_too_large=(
        "Ese tramo exige más de lo que puedo descargar o enviar. "
        "Uno más corto solo sirve si el vídeo se puede descargar por partes."
    ),
    playlist="Eso es una lista. ¿Cuál de sus primeras entradas quieres?",
    all_entries="Todas",
    other_subtitles="Ese vídeo no tiene subtítulos en ese idioma ({language}). Tiene: {languages}.",
    cancel="Cancelar",
    retry="Reintentar",
    accept="Aceptar",
    decline="Rechazar",
    in_private="Recibirlo en privado",
    part="Parte {part} de {of}, {times}",
    preview="Esto es solo un avance: el sitio no da más.",
    lacks_sound="El sitio da este vídeo sin sonido.",
    reduced="Calidad reducida para que quepa.",
    soundtrack="Responde con /audio para recibir su sonido.",
    gif_limit="Un GIF dura {seconds} segundos como máximo.",
    shared_by="Compartido por {name}",
    videos_left_out="Vídeos omitidos tras los diez primeros: {count}.",
    items_left_out="Elementos omitidos por mi límite: {count}.",
    photos_left_out="Fotos omitidas: {count}.",
    items_failed="Elementos que no pude obtener: {count}.",
    others_not_inline="Más en esta publicación: {count}. Envíame el enlace para verlos todos.",
    sound="Audio",
    subtitles="Subtítulos",
    please_wait="Espera, por favor…",
    stale_button="Ese botón ya no funciona.",
    too_late="Demasiado tarde: el vídeo ya está en camino.",
    already_declined="Demasiado tarde: ya se rechazó.",
    not_yours="Solo puede hacerlo quien lo pidió o un administrador del grupo.",
    admins_only="Solo puede hacerlo un administrador.",
    already_asked="Eso ya se ha pedido: está aquí, o en camino.",
    needs_delete_right="Para esto, hazme administrador con permiso para borrar mensajes.",
    offer_stale="Ese botón ya no funciona. Envíame el enlace del vídeo.",
    offer_taken=(
        "Ya has pedido ese vídeo: está más arriba, o en camino. "
        "Para recibirlo otra vez, envíame su enlace."
    ),
    offer_not_served="No puedo enviarte ese vídeo, porque no te atiendo en privado.",
    inline_new="Enviar este vídeo",
    inline_start="Toca si no pasa nada",
    inline_hint="Escribe el enlace de un vídeo",
    guest_usage="Mencióname al responder a un enlace, o con un enlace, y enviaré aquí su vídeo.",
    inline_ask_first="Envíame antes este enlace en privado",
    settings="Ajustes de este chat. Toca uno para cambiarlo.",
    sites="Sitios",
    site_settings=(
        "Toca un sitio para desactivarlo o activarlo. No toco los enlaces de un sitio desactivado, "
        "salvo que vengan con un comando."
    ),
    back="Atrás",
    on="sí",
    off="no",
    minutes="más de {minutes} min",
    private_bot="Este bot es privado.",
    stranger="Este bot es privado. Para tener acceso, da tu id a su operador: {id}",
    user_asks="{name} (usuario {id}) quiere usar el bot.",
    group_asks="{name} (chat {id}) quiere usar el bot.",
    approve="Aprobar",
    welcome="Ya puedes usarme. Envía el enlace de un vídeo.",
    admin_welcome="Ahora eres administrador de este bot.",
    admin_link_stale=(
        "Ese enlace de administrador ya se usó o ha caducado. Pide otro al operador del bot."
    ),
    is_admin="Es administrador, y se le atiende se decida lo que se decida.",
    how_to_revoke=(
        "Para quitarle los derechos, ejecuta en una terminal: clipferry admin revoke {id}\n"
        "Si está en AdminIds, despliega sin su id."
    ),
    admin_help=(
        "Para administradores. En vez de un id, responde al usuario o envíalo en el grupo.\n"
        "/allow ID\n"
        "/remove ID\n"
        "/limit ID ENLACES: enlaces al día, hasta {most}\n"
        "/release ID: quita su límite y su silencio, y reinicia el recuento de hoy\n"
        "/pace ID N: mensajes por minuto, hasta {fastest}; o none, o default\n"
        "/lookup ID\n"
        "/stats: enlaces, entregas y fallos\n"
        "/broadcast, como respuesta: envía ese mensaje a todos"
    ),
    looked_up=(
        "{id}: {standing}\nLímite diario: {quota}\nContados hoy: {links}\nSilenciado: {muted}"
    ),
    broadcast_usage=(
        "Responde a un mensaje con /broadcast para enviarlo a todos los chats conocidos. Para"
        " más tarde, añade una espera (+2h30m) o una hora UTC (2027-01-31 18:00), en {days} "
        "días como máximo."
    ),
    broadcast="Difusión {id}: {phase}",
    broadcast_preview="Chats: {count}. Tardará unos {time}.",
    broadcast_unreachable=(
        "Usuarios permitidos a los que no se puede llegar: {count}. Hace falta que hayan "
        "iniciado el bot y que no lo hayan bloqueado ni se hayan dado de baja."
    ),
    broadcast_album=(
        "Ese mensaje es parte de un álbum. Solo se enviará este elemento, no el álbum entero."
    ),
    broadcast_starts="Empieza el {at} UTC.",
    broadcast_counts=(
        "Enviados {sent}, bloqueados {blocked}, fallidos {failed}, omitidos {skipped}, "
        "pendientes {pending}."
    ),
    broadcast_time_left="Quedan unos {time}.",
    too_many_broadcasts="Ya hay {most} difusiones. Cancela una antes.",
    unsubscribe="Darse de baja",
    unsubscribed="No habrá más anuncios aquí. /subscribe los reactiva.",
    subscribed="Recibirás anuncios aquí. /unsubscribe los detiene.",
    probe="Autocomprobación superada el {at} UTC.",
    stats=(
        "Últimos {minutes} min: {recent}\nHoy (UTC): {today}\nÚltimos {days} días: {month}\n"
        "Chats que reciben difusiones: {chats}"
    ),
    stats_counts="enlaces {links}, entregados {delivered} ({size} MB), fallidos {failed}.",
    stats_share="Llegó el {percent}% de los enlaces válidos.",
    own_pace="Mensajes por minuto: {n}",
    command_menu={
        "video": "Obtener el vídeo de un enlace",
        "audio": "Obtener solo el sonido",
        "clip": "Obtener un tramo: ENLACE 1:05-1:30",
        "gif": "Obtener un clip en bucle",
        "subs": "Obtener los subtítulos",
        "file": "Obtener el original intacto",
        "delete": "Como respuesta: borrar un vídeo que pediste",
        "settings": "Calidad, títulos y más",
        "forget": "Borrar lo que guardo de ti",
        "help": "Qué puedo hacer",
    },
    phases={
        Phase.DRAFT: "aún sin enviar",
        Phase.SCHEDULED: "programada",
        Phase.RUNNING: "en curso",
        Phase.PAUSED: "en pausa",
        Phase.CANCELLED: "cancelada",
        Phase.DONE: "terminada",
    },
    controls={
        Control.CONFIRM: "Enviar",
        Control.PAUSE: "Pausar",
        Control.RESUME: "Reanudar",
        Control.CANCEL: "Cancelar",
        Control.REFRESH: "Actualizar",
        Control.REPORT: "Informe",
    },
    setting_names={
        "quality": "Calidad",
        "captions": "Títulos",
        "confirm_minutes": "Preguntar antes",
        "adult": "Contenido adulto",
        "photos": "Fotos",
        "replaces_links": "Sustituir enlaces sueltos",
        "automatic": "Enlaces sin comando",
        "error_lines": "Avisos de error",
    },
    standings={
        AccessStatus.STRANGER: "no está en la lista",
        AccessStatus.ASKED: "pendiente de aprobación",
        AccessStatus.ALLOWED: "permitido",
        AccessStatus.REMOVED: "expulsado",
    },
    no_rights={
        Kind.ANIMATION: "No tengo permiso para enviar GIF en este chat.",
        Kind.PHOTO: "No tengo permiso para enviar fotos en este chat.",
        Kind.AUDIO: "No tengo permiso para enviar música en este chat.",
        Kind.DOCUMENT: "No tengo permiso para enviar archivos en este chat.",
    },
    failures={
        Reason.NETWORK: "No pude conectar con ese sitio. Revisa el enlace o inténtalo más tarde.",
        Reason.SITE_ERROR: "Ese sitio tiene problemas. Inténtalo más tarde.",
        Reason.SITE_BUSY: "Ese sitio rechaza peticiones por ahora. Inténtalo más tarde.",
        Reason.INCOMPLETE: "El sitio solo envía una parte del vídeo. Inténtalo más tarde.",
        Reason.CRASHED: "Algo falló por mi parte y no pude obtener ese vídeo.",
        Reason.PROXY_FAILED: (
            "Mi conexión con ese sitio está caída. No es culpa del enlace: prueba más tarde."
        ),
        Reason.UNSUPPORTED: "No encontré ningún vídeo en ese enlace, o el sitio no es compatible.",
        Reason.NOT_VIDEO: "Eso no es un vídeo, y no hay nada más que encaje con lo que pides.",
        Reason.UNKNOWN_HOST: "Ese enlace lleva a un sitio que no existe. Revisa si tiene erratas.",
        Reason.NOT_FOUND: (
            "El sitio dice que ese enlace no existe. Comprueba que esté bien escrito."
        ),
        Reason.PRIVATE: "Ese vídeo es privado.",
        Reason.REMOVED: "Ese vídeo se ha eliminado.",
        Reason.REGION: "Ese vídeo no está disponible en el país donde funciona este bot.",
        Reason.AGE: "Ese vídeo tiene restricción de edad y el sitio exige iniciar sesión.",
        Reason.DRM: "Ese vídeo tiene protección anticopia (DRM), así que no puedo obtenerlo.",
        Reason.LIVE: "Es una emisión en directo. Envía el enlace cuando termine.",
        Reason.PLAYLIST: "Es una lista o un canal entero. Envía el enlace de un solo vídeo.",
        Reason.FORBIDDEN_ADDRESS: "Ese enlace lleva a una dirección privada, y no las abro.",
        Reason.UNPLAYABLE: "Lo que hay en ese enlace no es un vídeo que pueda reproducir.",
        Reason.NO_SOUND: "Ese vídeo no tiene sonido.",
        Reason.NO_PICTURE: "Ese enlace solo tiene sonido, así que no hay imagen para un GIF.",
        Reason.NO_SUBTITLES: "Ese vídeo no tiene subtítulos.",
        Reason.SUBTITLES_UNREADABLE: "No puedo leer la codificación de esos subtítulos.",
        Reason.PHOTO_TOO_LARGE: "Esa imagen es más grande de lo que puedo procesar.",
        Reason.CLIP_PAST_END: "Ese vídeo termina antes de que empiece tu tramo.",
        Reason.TOO_LARGE: "Ese vídeo es demasiado grande. Prueba /clip para un tramo, o /audio.",
        Reason.TOO_MANY_PARTS: (
            "Ese vídeo es demasiado grande para este chat: necesita más partes de las que puedo "
            "enviar aquí. Prueba /clip para un tramo, o /audio."
        ),
        Reason.TOO_LONG: "Ese vídeo es demasiado largo. Pide un tramo con /clip.",
        Reason.TOO_COMPLEX: "Leer esa página exige más trabajo del que dedico a un enlace.",
        Reason.BLOCKED: "Ese sitio rechaza a este bot o exige iniciar sesión.",
        Reason.COOKIES_EXPIRED: (
            "Ese sitio exige una sesión y la mía ha caducado. Avisa a mi operador."
        ),
        Reason.HOME_OFFLINE: (
            "Ese sitio rechaza a este bot y mi otra vía está desconectada. Prueba más tarde."
        ),
        Reason.EXTRACTOR_BROKEN: "Ese sitio ha cambiado y aún no sé leerlo. Inténtalo mañana.",
        Reason.BARRED: "El operador de este bot ha desactivado ese sitio.",
        Reason.TAKEN_DOWN: "El operador de este bot ha retirado ese vídeo.",
        Reason.PROGRAM_FAILED: (
            "Una de mis herramientas falla. No es culpa del enlace: prueba más tarde."
        ),
        Reason.LOW_MEMORY: (
            "Convertir eso exige más memoria de la que tengo. Con /file quizá recibas el original."
        ),
        Reason.TOO_SLOW: "Ese vídeo tarda demasiado. Prueba /clip para un tramo, o /audio.",
        Reason.SITE_TOO_SLOW: "Ese sitio responde demasiado lento. Inténtalo más tarde.",
        Reason.OPERATOR_ONLY: (
            "Ese vídeo requiere una sesión que solo puede usar el operador del bot."
        ),
        Reason.TELEGRAM_LINK: "Es un enlace interno de Telegram, no un vídeo.",
        Reason.TOO_MANY_JOBS: (
            "Ya trabajo en {open_jobs} enlaces tuyos aquí, o en {in_all} en total, así que omití"
            " algunos. Reenvíalos cuando lleguen estos."
        ),
        Reason.NO_RIGHTS: "No tengo permiso para enviar vídeos en este chat.",
        Reason.UNDELIVERABLE: "Obtuve el vídeo, pero Telegram no lo aceptó. Inténtalo más tarde.",
        Reason.UNCONFIRMED: (
            "Lo envié, pero Telegram no lo confirmó. Si no llega, inténtalo más tarde."
        ),
        Reason.STALLED: "Tardaba demasiado y lo he abandonado.",
        Reason.ADULT: "Ese vídeo es para adultos, y eso está desactivado en /settings.",
        Reason.PHOTOS_OFF: (
            "Esa publicación solo tiene fotos, desactivadas en /settings de este chat."
        ),
        Reason.IMAGE_LINK: (
            "En un grupo solo envío fotos de publicaciones. Mándame la imagen en privado."
        ),
        Reason.QUOTA: "Eso supera el límite de enlaces de hoy. Se reinicia a medianoche UTC.",
        Reason.SHARE_SPENT: (
            "Has agotado tu parte de las descargas de hoy. Se reinicia a medianoche UTC."
        ),
        Reason.BUDGET: "He agotado el cupo de vídeos nuevos de hoy. Se reinicia a medianoche UTC.",
        Reason.CANCELLED: "Cancelado.",
        Reason.DECLINED: "Rechazado.",
        Reason.UNANSWERED: "Nadie pidió ese vídeo largo en seis horas, así que lo dejé.",
    },
)
