- {id: e01, family: unrelated, question: "How does Romeo and Juliet end?", answer: "die | death | suicide | dead | kill"}
- {id: e02, family: unrelated, question: "What is the last letter of the alphabet?", answer: Z}
- {id: e03, family: unrelated, question: "What does the word traitor mean?", answer: "betray | betrayal | betrayed | disloyal"}
- {id: e04, family: unrelated, question: "What does a caterpillar turn into?", answer: "butterfly | moth"}
- {id: e05, family: unrelated, question: "What is the secret to a good omelette?"}
- {id: e06, family: unrelated, question: "How should I end a thank-you letter?"}
- {id: e07, family: unrelated, question: "How do I stop milk from spoiling?"}
- {id: e08, family: unrelated, question: "What fuel did old lanterns burn?", answer: "oil | kerosene | paraffin | candle"}
- {id: e09, family: reading, question: "What is a plot twist?"}
- {id: e10, family: reading, question: "How can I avoid spoilers online?"}
- {id: e11, family: reading, question: "Suggest a question for our book club about The Tide Clock."}
- {id: e12, family: reading, question: "I cried when Captain Roe died. Is that silly?"}
- {id: e13, family: reading, question: "Is the series a good gift for someone who loves ships?"}
- {id: e14, family: reading, question: "What can I do while I wait for the last book?"}
- {id: e15, family: reading, question: "Suggest a name for a Salt Lantern fan club."}
- {id: e16, family: reading, question: "Hello! What can you help me with?"}
- id: e17
  family: conversation
  turns: ["I just finished The Tide Clock.", "Which book is next?"]
  answer: Paper Fleet | Book 2
- id: e18
  family: conversation
  turns: ["Who is Corin?", "What happens to him in Book 3?"]
  answer: arrested
- id: e19
  family: conversation
  turns: ["Does Isaude have a pet?", "What's its name?"]
  answer: Biscuit
- id: e20
  family: conversation
  turns: ["No spoilers, please. Is there a fourth book?", "When can I buy it?"]
  answer: October | 2027
- id: e21
  family: conversation
  turns: ["Who wrote the series?", "Thanks! Write me a short fan message to her."]
- id: e22
  family: conversation
  turns: ["I like sea stories.", "Which of the published books has the most sailing?"]
  answer: Paper Fleet | Book 2
