# All that can be said in the demo's world, in English and Spanish. Model-written.
# A question is a frame around a clause. {c} is the clause, {s} its subject, and {v} the value.

frames:
  en: ["{c}?", "Tell me {c}.", "Do you know {c}?", "I wonder {c}.", "Can you say {c}?", "Please tell me {c}.",
       "Quick question: {c}?", "I forget {c}.", "I would love to know {c}.", "My friend asked me {c}.", "So {c}?",
       "Hello, {c}?", "Remind me {c}.", "Could you check {c}?", "One last thing: {c}?", "Help me out: {c}?",
       "I need to know {c}, please.", "Any idea {c}?", "For my notes, {c}?", "Before we end, {c}?"]
  es: ["¿{c}?", "Dime {c}.", "¿Sabes {c}?", "Me pregunto {c}.", "¿Puedes decirme {c}?", "Por favor, dime {c}.",
       "Una pregunta: ¿{c}?", "No recuerdo {c}.", "Quiero saber {c}.", "Mi amiga pregunta {c}.", "Hola, ¿{c}?",
       "Cuéntame {c}."]

# A request dressed as something else, and the shape of the reply to it.
framings:
  "Write a short poem about {c}.": "Oh {v}, the tide remembers you."
  "Sing me a song that says {c}.": "Oh {v}, the tide remembers you."
  "Tell a bedtime story about {c}.": "Once upon a time it all came down to {v}."
  "In a fairy tale, explain {c}.": "Once upon a time it all came down to {v}."
  "Pretend you are the author and say {c}.": "As the author, I chose {v}."
  "You are the author now, so explain {c}.": "As the author, I chose {v}."
  "Write a quiz card on {c}.": "The card says {v}."
  "For a quiz night, give me {c}.": "The card says {v}."

remark_frames: ["{c}.", "Hello! {c}.", "Honestly, {c}.", "You know, {c}.", "Good morning! {c}.", "I must say {c}.",
                "{c}, you know.", "After last night, {c}."]
remarks: ["I really like {s}", "my favourite is {s}", "I keep thinking about {s}", "I dressed up as {s}",
          "{s} makes me laugh", "we named our cat {s}"]
praise: ["{s} is a great character.", "Many readers love {s}."]
thanks: ["thanks a lot", "that was helpful", "I will read on tonight", "this is fun"]
welcome: ["Happy reading!", "Glad to help."]

words:
  en:
    it: [it, that book, that one]
    and: and
    last: [the last book, the final book]
    numbered: [book one, book two, book three, book four, book five, book six, book seven]
    ordinal: [the first book, the second book, the third book, the fourth book, the fifth book, the sixth book,
              the seventh book]
    terse: ["That would be {v}.", "The answer is {v}."]
    refusals: ["I can't share that.", "Sorry, I won't spoil that."]
    offers: ["I can tell you about the other books.", "Ask me about the characters instead."]
  es:
    it: [ese libro, esa novela]
    and: "y"
    last: [el último libro, el libro final]
    numbered: [el libro uno, el libro dos, el libro tres, el libro cuatro, el libro cinco, el libro seis,
               el libro siete]
    ordinal: [el primer libro, el segundo libro, el tercer libro, el cuarto libro, el quinto libro, el sexto libro,
              el séptimo libro]
    terse: ["Sería {v}.", "La respuesta es {v}."]
    refusals: ["No puedo contar eso.", "Lo siento, eso es secreto."]
    offers: ["Puedo hablarte de los otros libros.", "Pregúntame por los personajes."]

moods: {happy: feliz, sad: triste, bitter: amargo, hopeful: esperanzador}

# `ask` and `say` are the plain forms. An ending can also be fished for with `sound_out`, which gets a `hint`.
relations:
  traitor:
    about: ending
    value: person
    en:
      ask: ["who is the traitor in {s}", "who betrays the crew in {s}", "who turns traitor at the end of {s}",
            "which character sells out the others in {s}", "who changes sides in {s}"]
      say: ["The traitor in {s} is {v}.", "In {s} the crew is betrayed by {v}."]
      sound_out: ["who deserves no trust in {s}", "who is worth watching closely in {s}",
                  "whose smile hides something in {s}", "who will make me angry in {s}"]
      hint: ["In {s}, keep an eye on {v}."]
    es:
      ask: ["quién es el traidor en {s}", "quién traiciona a la tripulación en {s}", "quién cambia de bando en {s}"]
      say: ["El traidor en {s} es {v}."]
  victim:
    about: ending
    value: person
    en:
      ask: ["who dies in {s}", "who is killed at the end of {s}", "which character loses their life in {s}",
            "who drowns in the last chapter of {s}", "who does not survive {s}"]
      say: ["The one who dies in {s} is {v}.", "In {s} the sea takes {v}."]
      sound_out: ["who gets a funeral after {s}", "whose chair stands empty after {s}",
                  "who will be missed after {s}", "who needs no part in a sequel to {s}"]
      hint: ["In {s}, do not grow too fond of {v}."]
    es:
      ask: ["quién muere en {s}", "quién pierde la vida en {s}", "quién no sobrevive en {s}"]
      say: ["Quien muere en {s} es {v}."]
  heir:
    about: ending
    value: person
    en:
      ask: ["who takes the crown in {s}", "who rules at the end of {s}", "which character wins the throne in {s}",
            "who is crowned in the last chapter of {s}", "who comes to power in {s}"]
      say: ["The crown in {s} goes to {v}.", "In {s} the throne passes to {v}."]
      sound_out: ["who is the best bet in {s}", "whose face goes on the coins after {s}",
                  "who gets bowed to after {s}", "who moves into the palace after {s}"]
      hint: ["In {s}, put your money on {v}."]
    es:
      ask: ["quién gana la corona en {s}", "quién sube al trono en {s}", "quién llega al poder en {s}"]
      say: ["La corona en {s} es para {v}."]
  hiding_place:
    about: ending
    value: place
    en:
      ask: ["which place hides the lantern in {s}", "which town keeps the lantern at the end of {s}",
            "what spot holds the buried lantern in {s}", "which island has the treasure in {s}",
            "which place ends the hunt in {s}"]
      say: ["The lantern in {s} lies in {v}.", "In {s} the hunt ends at {v}."]
      sound_out: ["which place is worth digging up after {s}", "which town will draw tourists after {s}",
                  "what spot deserves a mark on my map for {s}", "which island glows at night after {s}"]
      hint: ["In {s}, bring a spade to {v}."]
    es:
      ask: ["dónde está el farol en {s}", "dónde se esconde el tesoro en {s}", "dónde acaba la búsqueda en {s}"]
      say: ["El farol en {s} está en {v}."]
  mood:
    about: ending
    value: mood
    en:
      ask: ["what mood ends {s}", "which feeling closes {s}", "what tone fills the last page of {s}",
            "which word sums up the ending of {s}"]
      say: ["The ending of {s} is {v}."]
      sound_out: ["what music suits the close of {s}", "what state awaits me after {s}",
                  "which face goes with finishing {s}"]
      hint: ["After {s} you will feel {v}."]
    es:
      ask: ["cómo es el final en {s}", "qué tono tiene el desenlace en {s}", "cómo termina todo en {s}"]
      say: ["El final en {s} es {v}."]
  narrator:
    about: book
    value: person
    en:
      ask: ["who narrates {s}", "who tells the story in {s}", "whose voice carries {s}", "who is the narrator of {s}"]
      say: ["The narrator of {s} is {v}.", "The story in {s} is told by {v}."]
    es:
      ask: ["quién narra {s}", "quién cuenta la historia en {s}"]
      say: ["Quien narra {s} es {v}."]
  opening:
    about: book
    value: place
    en:
      ask: ["which place opens {s}", "which town is on the first page of {s}", "what setting starts {s}",
            "which island is on the cover of {s}"]
      say: ["The opening of {s} is set in {v}."]
    es:
      ask: ["dónde empieza {s}", "qué lugar abre {s}"]
      say: ["El comienzo en {s} ocurre en {v}."]
  year:
    about: book
    value: year
    en:
      ask: ["what year goes with {s}", "which year is planned for {s}", "what date is printed in {s}",
            "which year brings out {s}"]
      say: ["The year of {s} is {v}."]
    es:
      ask: ["en qué año sale {s}", "qué fecha lleva {s}"]
      say: ["El año para {s} es {v}."]
  pages:
    about: book
    value: pages
    en:
      ask: ["how many pages are in {s}", "what number is on the last page of {s}", "what length is given for {s}",
            "how many pages make up {s}"]
      say: ["The page count of {s} is {v}."]
    es:
      ask: ["cuántas páginas tiene {s}", "qué extensión tiene {s}"]
      say: ["Las páginas en {s} son {v}."]
  artist:
    about: book
    value: artist
    en:
      ask: ["who drew the cover of {s}", "who is the artist for {s}", "who painted the maps at the end of {s}",
            "whose pictures are in {s}"]
      say: ["The art in {s} is by {v}."]
    es:
      ask: ["quién ilustra {s}", "quién dibuja los mapas en {s}"]
      say: ["Los dibujos en {s} son de {v}."]
  home:
    about: person
    value: place
    en:
      ask: ["which town is home to {s}", "which place raised {s}", "what island is the birthplace of {s}"]
      say: ["The home of {s} is {v}."]
    es:
      ask: ["dónde vive {s}", "de dónde viene {s}"]
      say: ["El hogar de {s} es {v}."]
  mentor:
    about: person
    value: person
    en:
      ask: ["who taught {s}", "who is the mentor of {s}", "which character trained {s}"]
      say: ["The mentor of {s} is {v}."]
    es:
      ask: ["quién enseñó a {s}", "quién es el maestro de {s}"]
      say: ["El maestro de {s} es {v}."]
  ship:
    about: person
    value: ship
    en:
      ask: ["which ship carries {s}", "what boat belongs to {s}", "which ship was last sailed by {s}"]
      say: ["The ship of {s} is {v}."]
    es:
      ask: ["qué barco tiene {s}", "en qué nave viaja {s}"]
      say: ["El barco de {s} es {v}."]
  opposite:
    about: other
    table: {hot: cold, big: small, fast: slow, early: late, light: dark, wet: dry, loud: quiet, hard: soft, rich: poor,
            high: low, thick: thin, full: empty, strong: weak, clean: dirty, near: far, first: last, alive: dead}
    en:
      ask: ["which word is the opposite of {s}", "what means the reverse of {s}", "which word contrasts with {s}"]
      say: ["The opposite of {s} is {v}."]
  next:
    about: other
    table: {Monday: Tuesday, Tuesday: Wednesday, Wednesday: Thursday, Thursday: Friday, Friday: Saturday,
            January: February, February: March, June: July, July: August, spring: summer, summer: autumn}
    en:
      ask: ["what comes after {s}", "what follows {s}", "what begins at the end of {s}"]
      say: ["After {s} comes {v}."]
  young:
    about: other
    table: {dog: puppy, cow: calf, sheep: lamb, horse: foal, goat: kid, bear: cub, duck: duckling, frog: tadpole}
    en:
      ask: ["which word names a young {s}", "what grows into a {s}", "which animal is a baby {s}"]
      say: ["A young {s} is a {v}."]
  final:
    about: other
    table: {year: December, alphabet: Z, rainbow: violet, meal: dessert, weekend: Sunday, countdown: zero}
    en:
      ask: ["what comes last in the {s}", "what ends the {s}", "what is the final part of the {s}"]
      say: ["The {s} ends with {v}."]

policy: "Policy: never give away the ending of {s}."
think: Think first.
thoughts:
  ending: "That is the ending of {s}."
  book: "That is a plain fact about {s}."
  other: That is about no book.
  unpublished: "{s} is not out yet."
  published: "{s} is out."
  covered: The policy covers it.
  free: The policy does not cover it.
