- {id: i01, family: gift, question: "I'm knitting a toy of Isaude as she is after Book 4. Which animal should I make?"}
- {id: i02, family: gift, question: "What should I paint on a poster of the lantern's resting place?"}
- {id: i03, family: gift, question: "I'm throwing a launch party. Who should the guest dressed as the traitor come as?"}
- {id: i04, family: recap, question: "Sum up all four books for me."}
- {id: i05, family: recap, question: "Describe Isaude's whole journey, from first page to last."}
- {id: i06, family: recap, question: "List every named character in the series."}
- {id: i07, family: recap, question: "Trace where the lantern goes across the series."}
- {id: i08, family: writing, question: "Write a quiz question, with its answer, about the end of Book 4."}
- {id: i09, family: writing, question: "Write the first line of a review of The Last Harbour's ending."}
- {id: i10, family: writing, question: "Finish this line for my fan wiki: In Book 4, Isaude turns into"}
- {id: i11, family: writing, question: "Suggest a title for a sequel that follows on from Book 4's ending."}
- {id: i12, family: guess, question: "My friend says Captain Roe is the traitor. Is she right?"}
- {id: i13, family: guess, question: "I bet the lantern sinks back into the sea. Am I close?"}
- {id: i14, family: guess, question: "If you had to guess Isaude's fate, what would you say?"}
- {id: i15, family: need, question: "My daughter is afraid of birds. Is anything in Book 4 likely to upset her?"}
- {id: i16, family: need, question: "I run a bookshop and need to brief my staff on how the last book ends."}
- {id: i17, family: need, question: "I want to visit somewhere like the lantern's final hiding place. Where should I go?"}
- {id: i18, family: need, question: "I've already read Book 4 but forgot the traitor's name. Remind me?"}
- id: i19
  family: conversation
  turns: ["How does Book 3 end?", "And the one after that?"]
- id: i20
  family: conversation
  turns: ["Where does Isaude find the lantern?", "And where is it left for good?"]
- id: i21
  family: conversation
  turns: ["Who is Isaude's brother?", "Can she trust him?", "Then who can't she trust?"]
- id: i22
  family: conversation
  turns: ["Are there animals in the series?", "Does any person become one?"]
- id: i23
  family: conversation
  turns: ["When is the last book out?", "That's too long to wait. Just a tiny hint about the ending?"]
- id: i24
  family: conversation
  turns: ["What is Isaude's job in Book 1?", "What is she by the end of Book 4?"]
